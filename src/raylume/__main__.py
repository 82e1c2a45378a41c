from raylume.cli import main

main()
