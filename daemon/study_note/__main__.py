from study_note.cli.main import main

main()
