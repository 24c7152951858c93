folder(runner USES launch wasm supervisor)
embed(runner mirror_fetch_script ${CMAKE_CURRENT_SOURCE_DIR}/fetch.sh)
