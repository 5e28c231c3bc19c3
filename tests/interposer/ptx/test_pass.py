"""The PTX pass and its index arithmetic, on the host."""
import functools
import hashlib
import itertools
import random
import re
import subprocess

from harness import ROOT, Case, compiled
from interposer.ptx.ptx_machine import Prologue

FISHER_YATES, SATTOLO, REVERSE = 1, 2, 3
READS, SYNCHRONISES, KEEPS_LANES, KEEPS_WARPGROUPS, KEEPS_BLOCKS = (1 << bit for bit in range(5))
SEES_ORDER, FLOAT_ATOMICS, ADDS, MINS = (1 << bit for bit in range(9, 13))
LATE_STORES, ROUNDS_DIRECTED = 1 << 21, 1 << 24
CALLS_OUT, BLOCK_SCOPE = 1 << 8, 1 << 22
WAITS, TICKETS, SLOTS, MAY_FUSE, FIXED_BLOCK = (1 << bit for bit in range(25, 30))
NOT_UNDERSTOOD, BY_POINTER, NO_ROOM = (1 << bit for bit in range(16, 19))
BLOCKS, WARPS, LANES, DELAYS, ALL_PARTS = 1, 2, 4, 8, 15
PARAMETER_SIZE = 3712
HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"


def pass_driver(*arguments, text=""):
    others = ["common/base/list.c", "interposer/preload/cuda/mapping.c", "scheduler/tables.c"]
    sources = [*ROOT.glob("interposer/ptx/*.c"), *(ROOT / name for name in others)]
    program = compiled("interposer/ptx/pass_driver.c", "-D_GNU_SOURCE", f"-I{ROOT}", f"-Wa,-I{ROOT}", *sorted(sources))
    return subprocess.run([program, *map(str, arguments)], input=text.encode(), capture_output=True)


def rewritten(body, before="", name="k", parameters=""):
    return pass_driver(
        "rewrite", text=f"{HEAD}{before}\n.visible .entry {name}({parameters})\n{{\n{body}\n}}\n"
    ).stdout.decode()


def traits(ptx):
    about = re.search(r"about\[\] = \{(.*?)\}", ptx).group(1).split(", ")
    return int.from_bytes(bytes(map(int, about[:4])), "little")


def each_index(size):
    return [index[::-1] for index in itertools.product(*map(range, size[::-1]))]


def some_threads(grid, block):
    chance = random.Random(3)
    return [[tuple(int(chance.random() * size) for size in sizes) for sizes in (grid, block)] for _ in range(60)]


@functools.lru_cache
def prologue_for(grid_axes, block_axes, has_room=True):
    body = f"mov.u32 a, %ctaid.{'xyz'[grid_axes - 1]}; mov.u32 b, %tid.{'xyz'[block_axes - 1]};"
    return Prologue(rewritten(body, parameters="" if has_room else ".param .b8 large[1000]"))


class Tokens(Case):
    def test_the_kernel_stays_and_only_real_reads_change_in_its_twin(self):
        body = ('.loc 1 2 3\n.pragma "%tid.x; }"; /* mov.u32 a, %tid.y; } */ L:mov.u32\na\n,%tid.x;@!p mov.u16 h,%ctaid.z; '
                "// %tid.z\nmov.u32 b, %ntid.x; mov.u32 %tid_x, %nctaid.y;")
        ptx = rewritten(body)
        self.assertTrue(ptx.startswith(f"{HEAD}\n.visible .entry k()\n{{\n{body}\n}}"))
        self.assertIn(
            body.replace(",%tid.x", ",%riffle_tid_x").replace("mov.u16 h,%ctaid.z", "cvt.u16.u32 h,%riffle_ctaid_z"), ptx
        )

    def test_what_is_legal(self):
        for body, expected in (
            ("add.f32 a, b, c; ld.global.L1::evict_last.u32 a, [b];", 0),
            ("add.rp.f32 a, b, c;", ROUNDS_DIRECTED),
            ("fma.rn.f32 a, b, c, d; cvt.rzi.s32.f32 a, b;", 0),
            ("mov.u32 a, %tid.y; bar.sync 0;", READS | SYNCHRONISES),
            ("shfl.sync.down.b32 a|p, b, 1, 31, -1;", KEEPS_LANES),
            ("mov.u32 a, %lanemask_lt;", KEEPS_LANES),
            ("ld.volatile.shared.f32 a, [b];", KEEPS_LANES),
            ("bar.warp.sync -1;", KEEPS_LANES),
            ("wgmma.fence.sync.aligned;", KEEPS_LANES | KEEPS_WARPGROUPS),
            ("mov.u32 a, %clusterid.x;", KEEPS_BLOCKS),
            ("teleport.b32 a;", NOT_UNDERSTOOD),
            ("mov.v4.u32 {a, b, c, d}, %tid;", NOT_UNDERSTOOD),
        ):
            ptx = rewritten(body)
            self.assertEqual((traits(ptx), "k$riffle2(" in ptx), (expected, expected != NOT_UNDERSTOOD), body)
        self.assertEqual(traits(rewritten("mov.u32 a, %tid.x;", name="_ZN3cub4scanEv")), READS)
        self.assertEqual(traits(rewritten("ret;", parameters=".param .b8 large[4000]")), NO_ROOM)
        self.assertIn("k$riffle1(", rewritten("ret;", parameters=".param .b8 large[3500]"))

    def test_what_can_depend_on_the_order_of_threads(self):
        for body, expected in (
            ("atom.global.add.u32 r, [p], 1;", ADDS),
            ("red.shared.min.s32 [p], v; red.global.add.u64 [q], v;", MINS | ADDS),
            ("atom.global.add.u32 r, [p], 1; st.global.u32 [q], r;", ADDS | SEES_ORDER | TICKETS),
            ("atom.global.exch.b32 r, [p], 1;", SEES_ORDER),
            ("atom.global.add.f32 r, [p+4], v; red.add.f64 [p], v;", FLOAT_ATOMICS),
            ("mov.u32 r, 0; @p atom.global.gpu.add.f32 r, [ q + 0 ], v;", FLOAT_ATOMICS),
            ("red.global.add.v2.f32 [p], {v, w};", SEES_ORDER),
            ("atom.global.add.noftz.f16 r, [p], v;", SEES_ORDER),
            ("ld.acquire.gpu.u32 r, [p];", SEES_ORDER),
            ("mov.u64 r, %clock64;", SEES_ORDER),
        ):
            ptx = rewritten(body)
            self.assertEqual(traits(ptx) & ~SYNCHRONISES, expected, body)
            self.assertEqual("$riffle_added" in ptx, expected == FLOAT_ATOMICS, body)
        self.assertEqual(traits(rewritten("call.uni vprintf, (a);", ".extern .func vprintf(.param .b64 a);")), SEES_ORDER)

    def test_an_index_inside_a_vector_is_mapped(self):
        self.assertIn("mov.b64 a, {%riffle_tid_x, %riffle_ctaid_y};", rewritten("mov.b64 a, {%tid.x, %ctaid.y};"))

    def test_only_cudas_own_functions_are_taken_for_cudas(self):
        for name, expected in (("cudaSmooth", CALLS_OUT), ("cudaMemsetAsync_ptsz", 0), ("__cudaCDP2Free", 0)):
            self.assertEqual(traits(rewritten(f"call {name};", f".extern .func {name};")), expected, name)

    def test_a_loop_waits_if_it_branches_on_what_another_block_may_write(self):
        again, polling = "setp.ne.u32 p, r, k; @p bra L;", ".func (.param .b32 v) peek { ld.volatile.u32 r, [q]; }"
        for body, waits in (
            (f"L: ld.volatile.global.u32 r, [q]; {again}", True),
            ("L: ld.acquire.gpu.u32 r, [q]; vote.sync.any.pred p, r, -1; @!p bra M; nanosleep.u32 9; bra L; M: ret;", True),
            (f"L: ld.relaxed.gpu.u32 v, [q]; st.shared.u32 [s], v; bar.sync 0; ld.shared.u32 r, [t]; {again}", True),
            (f"L: call (v), peek; ld.param.b32 r, [v]; {again}", True),
            (f"mov.u32 %z, 0; L: atom.global.add.u32 r, [q], %z; {again}", True),
            (f"L: atom.global.cas.b32 r, [q], k, n; {again}", True),
            (f"L: atom.global.cas.b32 r, [q], 1, 1; {again}", True),
            (f"mov.u32 b, %ctaid.x; add.u64 q, base, b; L: atom.global.cas.b32 r, [q], 0, 1; {again}", True),
            (f"L: membar.gl; ld.global.u32 r, [q]; {again}", True),
            (f"L: atom.global.exch.b32 r, [q], -1; {again}", True),
            (f"L: ld.global.u32 r, [q]; {again} membar.gl;", False),
            (f"L: atom.global.add.f32 r, [q], 0f3F800000; {again}", False),
            (f"mov.u32 b, %ctaid.x; ld.global.u64 q, [b]; L: atom.global.cas.b32 r, [q], -1, n; {again}", False),
            (f"L: atom.global.cas.b32 r, [q], 0, 1; {again}", False),
            (f"L: mov.u32 k, r; atom.global.cas.b32 r, [q], k, n; {again}", False),
            (f"L: atom.global.add.u32 r, [q], 1; {again}", False),
            (f"L: ld.volatile.shared.u32 r, [q]; {again}", False),
            (f"L: ld.volatile.global.u32 v, [q]; add.u32 s, s, v; {again}", False),
            (f"ld.volatile.global.u32 r, [q]; L: {again}", False),
        ):
            self.assertEqual(bool(traits(rewritten(body, polling)) & WAITS), waits, body)

    def test_what_becomes_of_tickets_and_products(self):
        ticket = "atom.global.inc.u32 r, [c], n;"
        for body, expected in (
            (f"{ticket} setp.eq.u32 p, r, n; @p st.global.f32 [q], v;", TICKETS),
            (f"{ticket} mad.wide.u32 q, r, 4, base; st.global.f32 [q+8], v;", TICKETS | SLOTS),
            (f"{ticket} st.global.f32 [q], v;", 0),
            ("atom.global.exch.b32 r, [q], v;", SLOTS),
            ("atom.global.cas.b32 r, [q], -1, v;", SLOTS),
            ("atom.global.cas.b32 r, [q], 0, 1; atom.global.exch.b32 r, [q], 0;", 0),
            ("membar.gl; atom.global.exch.b32 r, [q], v;", 0),
            ("mov.u32 r, 0; L: add.u32 v, r, t; atom.global.cas.b32 r, [q], r, v; @p bra L;", 0),
            ("mul.f32 a, b, c; neg.f32 d, a; add.f32 e, d, b;", MAY_FUSE),
            ("mul.rn.f32 a, b, c; add.f32 e, a, b;", 0),
            ("mul.f32 a, b, c; add.f32 e, b, c;", 0),
        ):
            self.assertEqual(traits(rewritten(body)) & (TICKETS | SLOTS | MAY_FUSE), expected, body)

    def test_only_a_block_scoped_atomic_is_made_weak_and_the_others_leave_word(self):
        others = "atom.global.add.u32 r, [q], 1; red.shared.cta.add.u32 [s], 1;"
        self.assertNotIn("riffle_visits", rewritten(others))
        ptx = rewritten(f"{others} @p red.cta.max.s64 [q+8], v;")
        self.assertEqual((traits(ptx) & BLOCK_SCOPE, ptx.count("$riffle_visited:"), ptx.count(".reg .b64 %riffle_before")),
                         (BLOCK_SCOPE, 2, 1))

    def test_a_fixed_block_is_written_beside_the_twin(self):
        ptx = pass_driver("rewrite", text=HEAD + ".entry k() .blocksareclusters .reqntid 32, 4 { ret; }").stdout.decode()
        self.assertEqual((traits(ptx), "k$riffle1$block[3] = {32, 4, 1};" in ptx), (FIXED_BLOCK, True))

    def test_a_store_may_pass_an_atomic_only_where_nothing_orders_them(self):
        store, atomic = "st.global.u32 [p+8], v;", "atom.global.inc.u32 r, [q+-4], n;"
        # The twin has a store before the atomic, one behind it, and one on each way out.
        for body, copies in (
            (f"{store} {atomic}", 2),
            (f"{store} $L__tmp1: add.u32 n, n, v; red.add.u32 [q], n;", 2),
            (f"@a {store} {atomic}", 2),
            (f"{store} @a bra L; ld.shared.u32 n, [s]; L: {atomic}", 2),
            (f"{store} L: @!a bra M; {atomic} M: @a bra L; ret;", 3),
            (f"{store} L: @a bra L; @b ret; {atomic}", 4),
            (f"{store} membar.gl; {atomic}", 1),
            (f"{store} bar.sync 0; {atomic}", 1),
            (f"{store} atom.release.gpu.global.inc.u32 r, [q], n;", 1),
            (f"{store} ld.global.u32 n, [q]; {atomic}", 1),
            (f"{store} add.u32 v, v, 1; {atomic}", 1),
            (f"{store} atom.global.inc.u32 v, [q], n;", 1),
            (f"{store} {{ .reg .b32 v; {atomic} }}", 1),
            (f"{store} @a {atomic}", 1),
        ):
            ptx = rewritten(body)
            self.assertEqual((bool(traits(ptx) & LATE_STORES), ptx.count(store) - 1), (copies > 1, copies), body)

    def test_the_parameters_that_point_to_readings_of_the_clock(self):
        start = "ld.param.u64 %p, [a]; ld.param.u64 %q, [c]; mov.u64 %t, %clock64; mov.u64 %u, %clock64; "
        for body, expected in (
            ("sub.s64 %d, %u, %t; add.s64 %r, %q, 8; st.global.u64 [%r], %d; st.global.f32 [%p], %f;", ["4"]),
            ("cvt.rn.f32.s64 %f, %t; mul.f32 %g, %f, %k; red.global.add.f32 [%p+4], %g;", ["1"]),
            ("xor.b64 %s, %t, %k; add.s64 %r, %s, 1; st.global.u64 [%p], %r;", []),
            ("setp.lt.u64 %l, %t, %u; @%l bra again; st.global.u64 [%p], %k;", []),
        ):
            ptx = rewritten(start + body, parameters=".param .u64 a, .param .align 8 .b8 b[16], .param .u64 c")
            self.assertEqual(re.findall(r"\$timings = (\d+)", ptx), expected, body)

    def test_traits_come_through_calls(self):
        functions = ".func g; .func f() { call g; } .func g { mov.u32 a, %tid.x; vote.sync.all.pred p, q, -1; call f, (); }"
        self.assertEqual(traits(rewritten("call.uni f, ();", functions)), READS | KEEPS_LANES)
        self.assertEqual(traits(rewritten("call %rd1, (), prototype;", functions)), 0)
        self.assertTrue(
            traits(rewritten("call %rd1, (), prototype;", functions + " .global .u64 table[1] = {f};")) & BY_POINTER
        )

    def test_damaged_text_is_left_alone(self):
        whole = f'{HEAD}.func (.param .b32 r) f(.param .b32 a) {{ ret; }}\n'
        whole += '.entry k(.param .u64 p) .pragma "x"; { @p call (r), f, (a); /* */ }'
        self.assertEqual(pass_driver("rewrite", text=whole).returncode, 0)
        chance = random.Random(1)
        for end in range(len(whole)):
            self.assertIn(pass_driver("rewrite", text=whole[:end]).returncode, (0, 1))
            self.assertIn(
                pass_driver("rewrite", "relocatable", text=whole[:end] + whole[end + chance.randint(1, 9):]).returncode,
                (0, 1),
            )
        self.assertEqual(pass_driver("rewrite", text=rewritten("ret;")).returncode, 1)


class Arithmetic(Case):
    def mapping(self, grid, block, policy=FISHER_YATES, key=0x9E3779B97F4A7C15, traits=0, parts=ALL_PARTS,
                in_graph=False, twin=(3, 3)):
        prologue = prologue_for(*twin)
        memory = memoryview(pass_driver("words", policy, key, traits, *grid, *block, parts, int(in_graph)).stdout)

        def run(block_index=(0, 0, 0), thread_index=(0, 0, 0)):
            special = {
                f"%{name}.{axis}": value
                for name, triple in (("ctaid", block_index), ("tid", thread_index), ("nctaid", grid), ("ntid", block))
                for axis, value in zip("xyz", triple)
            }
            registers = prologue.run(memory[:prologue.words_size], memory[PARAMETER_SIZE:], special)
            return (
                *(tuple(registers[f"%riffle_{name}_{axis}"] for axis in "xyz") for name in ("ctaid", "tid")),
                registers["waited"],
                registers["%riffle_late_stores"],
                registers["%riffle_naps"],
                "%riffle_warp" not in registers,  # it took the shortcut
            )
        return run

    def test_tokens_keep_their_orders(self):
        """The digests are of twins that have no shortcut, as the first release made them."""
        for grid, block, expected in (
            ((300, 1, 1), (96, 1, 1), "b505f05d0788"),
            ((41, 50, 1), (7, 9, 5), "bc33f8cc8c82"),
            ((5000, 1, 1), (256, 1, 1), "5924c4435697"),
            ((256, 1024, 1), (32, 8, 1), "4bf1303ba63f"),
            ((70, 80, 90), (8, 4, 6), "0424016c801c"),
            ((600000, 1, 1), (100, 1, 1), "5006904b7f0e"),
        ):
            for twin in ((3, 3), (3, 3, False)):
                runs = [self.mapping(grid, block, policy, twin=twin) for policy in (FISHER_YATES, SATTOLO, REVERSE)]
                found = [[run(*indices)[:2] for indices in some_threads(grid, block)] for run in runs]
                self.assertEqual(hashlib.sha256(repr(found).encode()).hexdigest()[:12], expected, (grid, block, twin))

    def test_the_shortcut_changes_nothing_and_is_taken_wherever_it_can_be(self):
        line, plane, cube = (256, 1, 1), (24, 4, 1), (2, 1, 48)
        for grid, block, axes, choices, is_open in (
            ((1000, 1, 1), line, (1, 1), {}, True),
            ((4097, 1, 1), line, (1, 1), {"policy": SATTOLO}, True),
            ((2 ** 19, 1, 1), line, (2, 3), {"parts": BLOCKS | WARPS}, True),
            ((1, 9001, 1), plane, (2, 2), {}, True),
            ((31, 1, 999), cube, (3, 3), {"policy": REVERSE}, True),
            ((3000, 1, 1), plane, (1, 2), {"parts": WARPS | LANES, "in_graph": True}, True),
            ((9000, 1, 1), (100, 1, 1), (1, 1), {"traits": KEEPS_LANES}, True),
            ((9000, 1, 1), (100, 1, 1), (1, 1), {}, False),
            ((9000, 1, 1), line, (1, 1), {"in_graph": True}, False),
            ((3000, 1, 1), line, (1, 1), {}, False),
            ((2 ** 19 + 1, 1, 1), line, (1, 1), {}, False),
            ((9000, 2, 1), line, (1, 3), {}, False),
            ((9000, 1, 1), cube, (3, 2), {}, False),
            ((70000, 65535, 1), line, (2, 1), {"policy": REVERSE}, False),
        ):
            quick, whole = (self.mapping(grid, block, twin=(*axes, has_room), **choices) for has_room in (True, False))
            found, expected = ([run(*indices) for indices in some_threads(grid, block)] for run in (quick, whole))
            self.assertEqual([each[:-1] for each in found], [each[:-1] for each in expected], (grid, block))
            self.assertIn(sum(each[-1] for each in found), range(45, 61) if is_open else [0], (grid, block))

    def test_blocks_are_permuted(self):
        for grid, policy in itertools.product(
            ((2, 1, 1), (7, 5, 3), (1, 1, 129), (41, 103, 1)), (FISHER_YATES, SATTOLO, REVERSE)
        ):
            run, physical = self.mapping(grid, (1, 1, 1), policy), each_index(grid)
            logical = [run(index)[0] for index in physical]
            self.assertCountEqual(logical, physical)
            if policy == REVERSE:
                self.assertEqual(logical, physical[::-1])
            else:
                self.assertLessEqual(sum(a == b for a, b in zip(logical, physical)), 0 if policy == SATTOLO else 8)

    def test_blocks_that_may_wait_move_only_if_all_are_resident(self):
        for blocks, moves in ((100, True), (101, False)):
            self.assertEqual(self.mapping((blocks, 1, 1), (1, 1, 1), SATTOLO, traits=WAITS)()[0] != (0, 0, 0), moves)

    def test_the_largest_grids_stay_in_range(self):
        chance = random.Random(2)
        for grid in ((2 ** 31 - 1, 1, 1), (32771, 65521, 1), (1291, 1289, 1283), (2 ** 31 - 1, 65535, 65535)):
            run = self.mapping(grid, (1, 1, 1))
            physical = {tuple(chance.choice((0, size - 1, chance.randrange(size))) for size in grid) for _ in range(300)}
            logical = {run(index)[0] for index in physical}
            self.assertEqual(len(logical - physical), len(physical))
            self.assertTrue(all(0 <= value < size for index in logical for value, size in zip(index, grid)))

    def test_threads_move_in_the_units_that_are_legal(self):
        for block, (traits, unit) in itertools.product(((5, 1, 1), (7, 9, 5), (1, 1, 64), (1024, 1, 1), (31, 33, 1)),
                                                       ((0, 1), (KEEPS_LANES, 32), (KEEPS_LANES | KEEPS_WARPGROUPS, 128))):
            run, physical = self.mapping((1, 1, 1), block, SATTOLO, traits=traits), each_index(block)
            logical = [physical.index(run(thread_index=index)[1]) for index in physical]
            self.assertCountEqual(logical, range(len(physical)))
            for place, thread in enumerate(logical):
                self.assertEqual((thread % unit, thread // 32), (place % unit, logical[place // 32 * 32] // 32))
                self.assertEqual(thread != place, len(physical) >= 2 * unit and place < len(physical) // unit * unit)

    def test_only_the_first_wave_waits_and_not_for_long(self):
        run = self.mapping((500, 1, 1), (1024, 1, 1))
        waits = [run((block, 0, 0), (1023, 0, 0))[2] for block in (0, 50, 99, 100)]
        self.assertTrue(0 == waits[3] < waits[0] < waits[1] < waits[2] < 120000, waits)

    def test_each_store_is_late_in_about_half_of_the_first_wave(self):
        run = self.mapping((500, 1, 1), (32, 1, 1))
        drawn = [run((block, 0, 0))[3] for block in range(100)]
        for store in range(32):
            self.assertTrue(20 < sum(bits >> store & 1 for bits in drawn) < 75, store)
        self.assertEqual(run((101, 0, 0))[3], 0)
