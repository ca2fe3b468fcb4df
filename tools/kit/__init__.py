"""What tests share: logs as the hosts write them, a loopback model, and a machine to run on."""
