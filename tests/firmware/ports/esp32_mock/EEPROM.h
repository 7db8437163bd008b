#pragma once

#include <cstdint>
#include <vector>

struct EEPROMClass {
    std::vector<uint8_t> copy, stored;

    bool begin(size_t size) { copy.assign(size, 0xFF); return true; }
    uint8_t read(int address) { return copy.at(address); }
    void write(int address, uint8_t value) { copy.at(address) = value; }
    bool commit() { stored = copy; return true; }
};

inline EEPROMClass EEPROM;
