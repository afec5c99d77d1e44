from judgeviz.cli.main import main

main()
