folder(local USES cli launch wasm)
