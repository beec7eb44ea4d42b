import sys

from yesterlog.api.cli.main import main

sys.exit(main())
