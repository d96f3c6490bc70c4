from dreamwell.cli import main

main()
