python examples/feeder.py feeder.png

hhv export coal --library -o coal-library
cc -I coal-library/src examples/cofiring.c coal-library/src/hhv_*.c -o cofiring
./cofiring
