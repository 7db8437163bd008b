// ESP_IDF_VERSION_MAJOR comes from the command line.
