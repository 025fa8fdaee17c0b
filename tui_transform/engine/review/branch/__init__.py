"""What a branch would do, against the commit at which it left the main one."""
