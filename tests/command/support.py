"""Runs the xshape command in a scratch folder. Its path is the first argument of each test script."""

import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

XSHAPE = Path(sys.argv.pop(1)).resolve()


def module(*lines, before=""):
    return before + "ENTRY main {\n" + "\n".join(lines) + "\n}\n"


class CommandTest(unittest.TestCase):
    limits = ()  # pairs of a resource and its cap

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        with (self.folder / name).open("wb") as file:
            if isinstance(content, np.ndarray | np.generic):
                np.save(file, content)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
        return name

    def call(self, *arguments, text="", stdout=subprocess.PIPE):
        def limit():
            for kind, cap in self.limits:
                resource.setrlimit(kind, (cap, cap))

        return subprocess.run(
            [XSHAPE, *arguments],
            input=text,
            cwd=self.folder,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            preexec_fn=limit if self.limits else None,
            timeout=300,
            check=False,
        )

    def output(self, *arguments, text=""):
        done = self.call(*arguments, text=text)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def result(self, *arguments, text=""):
        self.output("run", *arguments, "--out", "results", text=text)
        return np.load(self.folder / "results/out0.npy")

    def assert_refused(self, cause, *arguments, status=1, **options):
        done = self.call(*arguments, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertIn(cause, done.stderr)
        self.assertFalse(done.stdout)
