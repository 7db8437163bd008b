hhv flash coal-daf --board uno --port sim
