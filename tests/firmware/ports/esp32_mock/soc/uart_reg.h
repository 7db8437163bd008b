#pragma once

#include <cstdint>

inline uint32_t uart_conf0[2];

#define UART_CONF0_REG(number) (&uart_conf0[number])
#define UART_ERR_WR_MASK (1u << 26)
#define REG_SET_BIT(address, bit) (*(address) |= (bit))
