# The installed tree has the layout of $(BUILD), and names no absolute path, so it can be moved.

FORTRAN_MODULE := $(BUILD)/include/riffle.f90
PYTEST_PLUGIN := $(BUILD)/lib/riffle/python/riffle_pytest.py
MANUALS := $(BUILD)/share/man/man1/riffle.1 $(BUILD)/share/bash-completion/completions/riffle
PACKAGE_FILES := $(MANUALS) $(addprefix $(BUILD)/,lib/pkgconfig/riffle.pc lib/cmake/riffle/riffle-config.cmake \
                   lib/cmake/riffle/riffle-config-version.cmake)
BUILT := $(patsubst $(BUILD)/%,%,$(RIFFLE) $(HEADER) $(FORTRAN_MODULE) $(PYTEST_PLUGIN) $(PRELOADS) $(GUARD) $(TWIN_HELPER) $(HELPERS) $(RACE_HOOKS) $(GPU_SHUFFLE) $(SCANNER) $(MPI_BACKENDS) $(PACKAGE_FILES))
# What an earlier build may have installed, with parts that this one lacks.
OPTIONAL := bin/riffle-scan include/riffle_loops.h lib/riffle/shuffle.fatbin $(patsubst %,lib/riffle/libriffle-%.so.$(ABI),openmpi mpich) \
            $(addprefix lib/riffle/riffle-read-,archive hdf5 netcdf vtk)
ARCHIVE := $(BUILD)/riffle-$(VERSION).tar.gz

.PHONY: install uninstall dist
all: $(PACKAGE_FILES) $(FORTRAN_MODULE) $(PYTEST_PLUGIN)

$(PYTEST_PLUGIN): sweep/suite/riffle_pytest.py
	install -D -m 644 $< $@

$(FORTRAN_MODULE): interposer/include/riffle.f90
	install -D -m 644 $< $@

.SECONDEXPANSION:
$(filter-out $(MANUALS),$(PACKAGE_FILES)): packaging/$$(@F).in common/base/version.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< > $@

# What these say of commands and options comes from the tables that riffle reads its options with.
$(MANUALS): packaging/$$(@F).in $(RIFFLE)
	@mkdir -p $(@D)
	$(RIFFLE) describe $(@F) > $(BUILD)/obj/$(@F).commands
	sed -e 's/@VERSION@/$(VERSION)/' -e '/@COMMANDS@/{r $(BUILD)/obj/$(@F).commands' -e 'd}' $< > $@

install: all
	@set -e; for file in $(BUILT); do \
	    case $$file in bin/* | */riffle-guard | */riffle-twin | */riffle-read-*) mode=755 ;; *) mode=644 ;; esac; \
	    install -D -m $$mode "$(BUILD)/$$file" "$(DESTDIR)$(PREFIX)/$$file"; \
	done
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/riffle" README.md CHANGELOG.md LICENSE
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/riffle/docs" $(wildcard docs/*)

uninstall:
	@for file in $(BUILT) $(OPTIONAL) $(addprefix share/doc/riffle/,README.md CHANGELOG.md LICENSE $(wildcard docs/*)); do \
	    rm -f "$(DESTDIR)$(PREFIX)/$$file"; \
	done
	@for folder in lib/riffle/python lib/riffle lib/cmake/riffle share/doc/riffle/docs share/doc/riffle; do \
	    [ ! -d "$(DESTDIR)$(PREFIX)/$$folder" ] || rmdir --ignore-fail-on-non-empty "$(DESTDIR)$(PREFIX)/$$folder"; \
	done

# Needs no git, so an unpacked archive can make its own.
dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(ARCHIVE) --transform 's,^,riffle-$(VERSION)/,S' --sort=name --owner=0 --group=0 --numeric-owner \
	    --exclude=__pycache__ --exclude=riffle-out $(SOURCE_FOLDERS) docs packaging scripts Makefile README.md CHANGELOG.md LICENSE \
	    pytest.ini .ci .clang-format .clang-tidy .gitignore
	@echo $(ARCHIVE)
