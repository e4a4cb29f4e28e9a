"""What the commands share: flags, files, messages, and the way that a command starts and ends."""
