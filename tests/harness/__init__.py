"""Starts real JVMs, runs jhsdb-c on them, and asks independent tools what is true."""
