import sys

from hhv_host.cli import main

# A report quotes the command line, in which this file's name would repeat nothing.
sys.argv[0] = "hhv"
main(prog_name="hhv")
