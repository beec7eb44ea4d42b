"""`python -m deploy.kafka` runs the broker until it is interrupted."""

import argparse
import signal
import sys
from pathlib import Path

from deploy.kafka.broker import CACHE, Broker, BrokerError


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m deploy.kafka", description=__doc__)
    parser.add_argument("--folder", type=Path, default=CACHE / "broker", help="where data is kept")
    parser.add_argument("--port", type=int, default=9092, help="the first of four ports")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Broker(args.folder, args.port) as broker:
            login = f"--user {broker.user} --password-file {broker.password_file}"
            print("Kafka is running; Ctrl-C stops it. Options for `yesterlog team`, any one line:")
            print(f"  --brokers {broker.plaintext}")
            print(f"  --brokers {broker.sasl} {login}")
            print(f"  --brokers {broker.sasl_tls} {login} --ca-file {broker.ca_file}", flush=True)
            return broker.wait()
    except KeyboardInterrupt:
        return 0
    except BrokerError as error:
        print(error, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
