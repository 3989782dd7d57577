"""adopt.py COMMAND...: runs it and adopts its orphans, so that the CPU time of ssh's masters and of daemons is seen."""
import ctypes
import os
import signal
import sys

PR_SET_CHILD_SUBREAPER = 36

ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
child = os.spawnvpe(os.P_NOWAIT, sys.argv[1], sys.argv[1:], {**os.environ, "BENCH_ADOPTER": str(os.getpid())})
signal.signal(signal.SIGINT, signal.SIG_IGN)
while True:
    pid, status = os.wait()
    if pid == child:
        sys.exit(os.waitstatus_to_exitcode(status))
