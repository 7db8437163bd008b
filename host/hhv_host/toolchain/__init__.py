"""Running PlatformIO and the compilers."""
