from playalike.cli import main

main()
