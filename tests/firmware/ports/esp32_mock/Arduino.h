// Just enough of Arduino-ESP32 to run its glue on a host. It is a mock: it shows what the glue calls, not what a
// chip does. A call that would block with no USB host attached aborts.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <string>

enum { LOW, HIGH, INPUT, OUTPUT, INPUT_PULLUP, SERIAL_8N1, SERIAL_8E1, SERIAL_8O1, SERIAL_8N2 };

inline uint32_t now_ms;
inline uint32_t millis() { return now_ms; }
inline uint32_t micros() { return now_ms * 1000; }
inline void delay(uint32_t ms) { now_ms += ms; }
inline void delayMicroseconds(uint32_t) {}
inline void pinMode(uint8_t, uint8_t) {}
inline void digitalWrite(uint8_t, uint8_t) {}
inline int digitalRead(uint8_t) { return HIGH; }

struct Port {
    std::deque<char> incoming;
    std::string outgoing;
    int room = 1 << 20;

    int available() { return static_cast<int>(incoming.size()); }
    int availableForWrite() { return room; }
    int read()
    {
        if (incoming.empty()) return -1;
        uint8_t byte = static_cast<uint8_t>(incoming.front());
        incoming.pop_front();
        return byte;
    }
    void write(uint8_t byte)
    {
        if (room-- <= 0) abort();
        outgoing += static_cast<char>(byte);
    }
};

struct HardwareSerial : Port {
    int8_t rx_pin = -1, tx_pin = -1;

    void begin(unsigned long, uint32_t, int8_t rx, int8_t tx) { rx_pin = rx, tx_pin = tx; }
    void end() {}
    void flush(bool) {}
    void setRxFIFOFull(uint8_t) {}
};

struct HWCDC : Port {
    void begin(unsigned long) {}
    void flush() { abort(); }
    operator bool() { abort(); }
};

inline HardwareSerial Serial1;
#if ARDUINO_USB_CDC_ON_BOOT
#define CONFIG_IDF_TARGET_ESP32C3 1
inline HWCDC Serial;
inline HardwareSerial Serial0;
#else
inline HardwareSerial Serial;
inline HardwareSerial &Serial0 = Serial;
#endif
