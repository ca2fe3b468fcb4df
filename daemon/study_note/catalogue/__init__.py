"""What is in the vault: its notes, their words and their cards. It can always be rebuilt.

One walk finds the files that changed, and reads their first bytes for the index. Their words and
cards are read when a search or a review first needs them.
"""
