package files

// stampsDirs vouches for no file system here, so every directory is read.
func stampsDirs(int) bool { return false }
