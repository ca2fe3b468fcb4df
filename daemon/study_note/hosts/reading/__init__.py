"""What the hosts' readers share, to turn files into turns."""
