"""What every folder of tests needs."""
import signal

# A shell's & and nohup ignore these, and the programs under test would inherit that.
for number, handler in [(signal.SIGINT, signal.default_int_handler),
                        (signal.SIGQUIT, signal.SIG_DFL), (signal.SIGHUP, signal.SIG_DFL)]:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)
