from aesfeat.cli.main import main

raise SystemExit(main())
