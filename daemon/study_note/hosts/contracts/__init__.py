"""The abilities that a host may have, with one base class for each."""
