"""Standard input, and the other descriptors that riffle inherits."""
import os
import subprocess

from interposer.preload.files.view_case import ViewCase
from harness import RIFFLE, Case, compiled


class Inherited(ViewCase):
    def sweep_with(self, redirection, script):
        return self.start("bash", "-c", f'"$0" run --runs 3 -- sh -c "$1" "$2" {redirection}', RIFFLE, script,
                          compiled("programs/behaviours.c"))

    def test_a_file_is_read_afresh_by_every_run(self):
        done = self.sweep_with("3< input 4<> kept", '"$0" naps; cat <&3; cat <&4; echo more >&4')
        self.assertEqual((done.returncode, (self.folder / "kept").read_text()), (0, "kept\n"), done.stdout)
        self.assertEqual((self.store / "runs/schedule-0002/stdout").read_text(), "awake\ngiven\nkept\n")

    def test_what_is_written_is_a_result_and_reaches_no_file(self):
        for redirection in ("3>> kept", "3> >(cat >> kept)"):
            done = self.sweep_with(redirection, '"$0" drift >&3; "$0" drift >> /dev/fd/3')
            self.assertEqual((done.returncode, (self.folder / "kept").read_text()), (1, "kept\n"))
            self.assertIn("file descriptor 3, line", done.stdout)

    def test_a_pipe_is_refused_only_if_it_is_read(self):
        self.assertEqual(self.sweep_with("5< <(echo 1)", '"$0" naps').returncode, 0)
        self.assert_refused(self.sweep_with("5< <(echo 1)", 'cat /dev/fd/5; "$0" naps'), "descriptor 5", "pipe")

    def test_so_is_a_named_one(self):
        os.mkfifo(self.folder / "feed")
        self.assertEqual(self.sweep_with("", 'ls -l > /dev/null; "$0" naps').returncode, 0)
        self.assert_refused(self.sweep_with("", "cat feed"), "cat reads the named pipe", "feed")
        with open(os.open(self.folder / "feed", os.O_RDWR)):
            done = self.sweep_with("", '"$0" naps; echo 1 > feed; true')
        self.assertEqual(done.returncode, 3)
        self.assertIn("writes to the named pipe", done.stdout)


class StandardInput(Case):
    def test_a_pipe_reaches_every_run_whole(self):
        summary = self.sweep(
            "sh", "-c", '"$0" naps; cksum', compiled("programs/behaviours.c"), runs=3, input="12345\n" * 200000
        )
        self.assert_verdict(summary, "reproducible")
        self.assertEqual((self.store / "runs" / "schedule-0002" / "stdout").read_text().split()[-1], "1200000")

    def test_a_pipe_that_never_closes_holds_nothing_up(self):
        with subprocess.Popen(
            [RIFFLE, "run", "--runs", "3", "--", compiled("programs/behaviours.c"), "echoes_input"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as sweep:
            os.write(sweep.stdin.fileno(), b"42\n")
            self.assertEqual(sweep.wait(timeout=100), 0)
