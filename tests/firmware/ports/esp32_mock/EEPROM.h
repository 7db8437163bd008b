#pragma once

#include <cstdint>
#include <vector>

// Like the library, it keeps its copy as it was when a call fails.
struct EEPROMClass {
    std::vector<uint8_t> copy, stored;
    bool opens = true, commits = true;

    bool begin(size_t size)
    {
        stored.resize(size, 0xFF);
        if (opens) copy = stored;
        return opens;
    }
    uint8_t read(size_t address) { return address < copy.size() ? copy[address] : 0; }
    void write(size_t address, uint8_t value) { copy.at(address) = value; }
    bool commit()
    {
        if (commits) stored = copy;
        return commits;
    }
};

inline EEPROMClass EEPROM;
