folder(github USES config digest http PkgConfig::crypto)
