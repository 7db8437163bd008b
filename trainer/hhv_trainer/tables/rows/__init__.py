"""Which sample each row is, where and when it came from, and which rows belong together."""
