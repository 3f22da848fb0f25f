from vulnbench_dagster.cli.main import main

main()
