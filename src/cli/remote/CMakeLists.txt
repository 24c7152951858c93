folder(remote USES cli http launch PkgConfig::archive)
