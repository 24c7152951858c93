# shellcheck shell=bash disable=SC2154
# Installs the programs that the tests use. Source it after common.sh.

# act, actionlint and zizmor come from conda-forge. Without them their tests skip, except in CI.
install_workflow_tools() {
	local prefix=$root/build-tools/conda

	PATH=$PATH:$prefix/bin
	if have act && have actionlint && have zizmor; then
		return
	elif have micromamba; then
		say "installing act, actionlint and zizmor"
		micromamba create -y -q -p "$prefix" --override-channels -c conda-forge \
			act=0.2.87 actionlint=1.7.12 zizmor=1.23.1 </dev/null >&2
	else
		say "no micromamba, so no act, actionlint or zizmor"
	fi
}

# unpack_for_guest PACKAGE: installing it would change how this machine boots.
unpack_for_guest() {
	local download

	say "unpacking $1 in build-tools/guest"
	mkdir -p build-tools/guest
	download=$(mktemp -d)
	(cd "$download" && apt-get download -qq "$1" && dpkg-deb -x ./*.deb "$root/build-tools/guest") \
		</dev/null >&2 || say "could not download $1, so the tests that need it cannot run"
	rm -rf "$download"
}

# What the virtual machine is made of. Its kernel is Debian's, which Ubuntu does not have.
install_guest() {
	local guest=$root/build-tools/guest kernel=linux-image-cloud-amd64

	[ "$(uname -m)" = x86_64 ] || return 0
	if ! have "$guest/boot/vmlinuz-*" && ! have '/boot/vmlinuz-*-cloud-amd64'; then
		can_get "$kernel" || return 0
		unpack_for_guest "$(LC_ALL=C apt-cache depends "$kernel" |
			sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')"
	fi
	if ! have busybox && ! have "$guest/bin/busybox" && ! have "$guest/usr/bin/busybox" &&
		can_get busybox-static; then
		unpack_for_guest busybox-static
	fi
	install_if_offered qemu-system-x86_64=qemu-system-x86 /usr/lib/systemd/systemd=systemd
}

# The package would make a cluster for the system, and start it. The tests start their own.
install_postgres() {
	local settings=/etc/postgresql-common/createcluster.d

	if ! have '/usr/lib/postgresql/*/bin/initdb' && can_get postgresql; then
		install_missing pg_createcluster=postgresql-common
		as_root mkdir -p "$settings"
		echo 'create_main_cluster = false' | as_root tee "$settings/ranproof.conf" >/dev/null
		install_missing '/usr/lib/postgresql/*/bin/initdb=postgresql'
		as_root rm "$settings/ranproof.conf"
	fi
}

install_test_tools() {
	install_missing /usr/bin/python3=python3 curl=curl gzip=gzip readelf=binutils \
		script=bsdutils /usr/bin/tsc=node-typescript sqlite3=sqlite3 jq=jq /usr/sbin/sshd=openssh-server
	# What the sandboxes build real projects with. They see only the system's directories.
	install_if_offered /usr/bin/git-lfs=git-lfs /usr/bin/cargo=cargo /usr/bin/go=golang-go \
		/usr/bin/yarnpkg=yarnpkg /usr/bin/pytest-3=python3-pytest \
		'/usr/lib/python3.*/ensurepip=python3-venv' /usr/bin/javac=default-jdk-headless \
		/usr/bin/mvn=maven /usr/share/java/junit4.jar=junit4 \
		'/usr/share/maven-repo/*/*/*/*/maven-compiler-plugin=libmaven-compiler-plugin-java' \
		'/usr/share/maven-repo/*/*/*/*/maven-resources-plugin=libmaven-resources-plugin-java' \
		'/usr/share/maven-repo/*/*/*/*/maven-surefire-plugin=libsurefire-java'
	install_if_offered /usr/bin/meson=meson /usr/bin/autoreconf=autoconf /usr/bin/automake=automake \
		/usr/bin/bundle=ruby-bundler /usr/bin/rake=rake
	install_if_offered chromium=chromium '/usr/*bin/dockerd=docker.io' busybox=busybox-static runsc=runsc
	install_if_offered /bin/ip=iproute2 /usr/bin/unshare=util-linux /usr/bin/mount=mount
	install_package_tools
	install_if_offered gawk=gawk mawk=mawk
	install_if_offered zsh=zsh fish=fish mandoc=mandoc
	install_postgres
	install_guest
	install_workflow_tools
}
