"""What a run needs from the machine or the cluster that it runs on."""
