"""How blame names a site, for each way in which a binary may carry its debug information."""
import shutil

from harness import Case, needs_clang, needs_tool

SOURCE = """#include <cstdio>
namespace mesh {
template <class T> __attribute__((noinline)) T total(int n) {
    T sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 1; i < n; i++)
        sum += T(1) / i;
    return sum;
}
}
int main() { std::printf("%.9g\\n", mesh::total<float>(999)); }
"""
NAMED = ("sums.cpp", 5, "float mesh::total<float>(int)")


@needs_tool("g++")
class Names(Case):
    def build(self, *command):
        (self.folder / "sums.cpp").write_text(SOURCE)
        self.must_succeed(*command, "-O2", "-fopenmp", "sums.cpp", "-o", "sums")

    def must_succeed(self, *command):
        done = self.start(*command)
        self.assertEqual(done.returncode, 0, done.stderr)

    def culprit(self):
        [found] = self.sweep("./sums", runs=2, options=("--config", "geometry"), subcommand="blame")["culprits"]
        return found["file"], found["line"], found["function"]

    @needs_tool("objcopy")
    def test_in_the_binary_then_beside_it_and_then_nowhere(self):
        self.build("g++", "-g")
        self.assertEqual(self.culprit(), NAMED)
        self.must_succeed("objcopy", "--only-keep-debug", "sums", "sums.debug")
        self.must_succeed("objcopy", "--strip-all", "--add-gnu-debuglink=sums.debug", "sums")
        self.assertEqual(self.culprit(), NAMED)
        shutil.move(self.folder / "sums.debug", self.folder / "elsewhere")
        file, line, function = self.culprit()
        self.assertEqual((file, line), (None, None))
        self.assertRegex(function, r"^sums\+0x[0-9a-f]+$")

    def test_symbols_alone_give_the_function(self):
        self.build("g++")
        self.assertEqual(self.culprit(), (None, None, NAMED[2]))

    @needs_clang
    @needs_tool("clang++")
    def test_clang_lists_no_ranges_of_addresses_and_names_no_region(self):
        self.build("clang++", "-g")
        self.assertEqual(self.culprit(), NAMED)
