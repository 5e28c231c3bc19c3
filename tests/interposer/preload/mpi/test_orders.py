"""What MPI leaves open is varied, and what it promises is kept, under both libraries."""
import hashlib

from harness import Case, line_of, schedule_token
from interposer.preload.mpi.libraries import MPICH, OPEN_MPI, needs_mpich, needs_open_mpi

BASELINE = schedule_token(0, configuration="baseline")
# Under the first, standard sends and collectives wait for their partners. Under the second they do not.
STRICT, LAX = schedule_token(1), schedule_token(10)
R1_DIGESTS = {"reduce_scatter": "00f93396fc2a", "scan": "157055b79862", "any_source irecv": "890202031016"}


class Replays(Case):
    def replay(self, token, *command, status=0):
        done = self.riffle("replay", token, "--", *command)
        self.assertEqual(done.returncode != 0, status != 0, done.stderr)
        return done

    def lines(self, token, *command):
        done = self.replay(token, *command)
        self.assertEqual(done.stderr, "")
        return dict(line.split() for line in done.stdout.splitlines())


class Rules:
    def test_a_correct_program_keeps_every_promise(self):
        for token, ranks in ((BASELINE, 3), (STRICT, 3), (LAX, 5)):
            with self.subTest(token):
                self.assertEqual(self.replay(token, *self.library.launch("rules", ranks)).stdout.count("passed"), ranks)

    def test_each_open_order_varies(self):
        runs = [self.lines(token, *self.library.launch("open_orders", 4)) for token in (BASELINE, STRICT, LAX)]
        self.assertEqual(len(runs[0]), 22)
        self.assertEqual([name for name in runs[0] if len({run[name] for run in runs}) == 1], [])

    def test_a_buffer_that_is_touched_before_its_wait_changes_the_result(self):
        held, late = (self.lines(token, *self.library.launch("bugs", 2, "touch_buffers")) for token in (BASELINE, LAX))
        self.assertEqual(held, {"Isend": "1", "Irecv": "1", "Startall": "1", "Iallreduce": "1", "Ibcast": "3", "Put": "3"})
        self.assertEqual([name for name in held if held[name] == late[name]], [])


@needs_mpich
class Mpich(Rules, Replays):
    library = MPICH

    def test_a_sum_only_rounds_but_a_wrong_operation_on_its_line_does_more(self):
        for case, cause in ("residue", "rounding"), ("two_operations", "logic"):
            blamed = self.blame(*MPICH.launch("ranks", 3, case), runs=1, options=("--config", "3"))
            self.assertEqual([each["cause"] for each in blamed["culprits"]], [cause])

    @needs_open_mpi
    def test_a_token_gives_the_same_bits_under_both(self):
        self.assertEqual(*(self.lines(STRICT, *each.launch("open_orders", 4)) for each in (MPICH, OPEN_MPI)))


@needs_open_mpi
class OpenMpi(Rules, Replays):
    library = OPEN_MPI

    def test_a_token_replays_however_late_a_sender_is(self):
        self.assertEqual(*(self.lines(LAX, *OPEN_MPI.launch("open_orders", 4, delay)) for delay in ("0", "500")))

    def test_a_replay_says_when_it_has_given_up_on_a_sender(self):
        done = self.replay(BASELINE, *OPEN_MPI.launch("open_orders", 4, "8000"))
        self.assertIn("this replay may differ", done.stderr)

    def test_a_buffer_that_changes_after_riffle_had_to_send_it_fails_the_run(self):
        command = OPEN_MPI.launch("bugs", 2, "change_after_reply")
        self.replay(BASELINE, *command)
        self.assertIn("changed the buffer of an MPI_Isend", self.replay(LAX, *command, status=1).stderr)

    def test_a_program_that_relies_on_buffering_deadlocks_and_is_told_where(self):
        for bug, call in (("send_first", "MPI_Send"), ("broadcast_first", "MPI_Bcast")):
            self.replay(LAX, *OPEN_MPI.launch("bugs", 2, bug))
            self.assertIn(f"deadlock: all ranks wait once {call} waits",
                          self.replay(STRICT, *OPEN_MPI.launch("bugs", 2, bug), status=1).stderr)

    def test_blame_calls_a_touched_buffer_a_race_at_the_starting_call(self):
        blamed = self.blame(*OPEN_MPI.launch("bugs", 2, "change_before_wait"), runs=1, options=("--config", "3"))
        self.assertEqual([(each["line"], each["kind"], each["cause"]) for each in blamed["culprits"]],
                         [(line_of("interposer/preload/mpi/bugs.c", "changed"), "buffer", "race")])

    def test_an_order_that_is_left_to_the_library_is_a_gap(self):
        summary = self.sweep(*OPEN_MPI.launch("bugs", 2, "reduce_between_groups"), runs=1, options=("--config", "3"))
        self.assert_verdict(summary, "untested")
        self.assertRegex(" ".join(summary["gaps"]), "two groups.* MPI_Allreduce")

    def test_an_r1_token_keeps_its_bits_and_its_senders(self):
        """The digests are of what the release's gathering of all operands gave, with the ranks' lines sorted."""
        for arguments, digest in R1_DIGESTS.items():
            printed = self.replay(schedule_token(7, version=1), *OPEN_MPI.launch("ranks", 4, *arguments.split())).stdout
            self.assertEqual(hashlib.sha256("".join(sorted(printed.splitlines())).encode()).hexdigest()[:12], digest)
