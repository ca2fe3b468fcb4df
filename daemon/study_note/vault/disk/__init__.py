"""The vault's folders and files: walking, reading and writing them safely."""
