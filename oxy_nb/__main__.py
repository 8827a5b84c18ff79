from oxy_nb.cli import main

main()
