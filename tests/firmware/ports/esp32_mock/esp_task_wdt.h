#pragma once

#include <cstdint>

enum { ESP_OK };
inline uint32_t watchdog_ms, watchdog_tasks, watchdog_feeds;

#if ESP_IDF_VERSION_MAJOR >= 5
struct esp_task_wdt_config_t {
    uint32_t timeout_ms, idle_core_mask;
    bool trigger_panic;
};
inline int esp_task_wdt_init(const esp_task_wdt_config_t *) { return -1; }
inline int esp_task_wdt_reconfigure(const esp_task_wdt_config_t *config)
{
    watchdog_ms = config->trigger_panic ? config->timeout_ms : 0;
    return ESP_OK;
}
#else
inline void esp_task_wdt_init(uint32_t seconds, bool panic) { watchdog_ms = panic ? seconds * 1000 : 0; }
#endif

inline void esp_task_wdt_add(void *) { watchdog_tasks++; }
inline void esp_task_wdt_reset() { watchdog_feeds++; }
