# `make`, `make demo` and `make install` need only Rust, a C compiler and make. See docs/install.md.

PREFIX ?= /usr/local
# Relative to PREFIX, so that the installed tree can be moved.
LIBDIR ?= lib
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
CFLAGS ?= -O2 -Wall -Wextra
PYTHON ?= python3
STRIP ?= $(shell $(CC) -print-prog-name=strip)
# To cross-compile, set TARGET to a Rust target and CC to its C compiler.
TARGET :=

version := $(firstword $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml))
major := $(firstword $(subst ., ,$(version)))
machine := $(shell $(CC) -dumpmachine)
arch := $(firstword $(subst -, ,$(machine)))
pointer_size = $(shell echo __SIZEOF_POINTER__ | $(CC) -E -P -xc -)
out := build/$(or $(TARGET),native)
cargo_out := $(CARGO_TARGET_DIR)/$(TARGET)/release
system_libs := $(abspath $(CARGO_TARGET_DIR))/system-libs-$(or $(TARGET),native).txt
empty :=
libdir_to_prefix := $(subst $(empty) ,/,$(patsubst %,..,$(subst /, ,$(LIBDIR))))

# built: cargo's file; shared: the installed one; soname: what programs load; link_name: what -lsbpq finds.
ifneq ($(findstring mingw,$(machine)),)
  built := sbpq.dll
  shared := sbpq.dll
  link_name := libsbpq.dll.a
  shared_from_libdir := $(libdir_to_prefix)/bin/
else ifneq ($(findstring darwin,$(machine)),)
  built := libsbpq.dylib
  shared := libsbpq.$(version).dylib
  soname := libsbpq.$(major).dylib
  link_name := libsbpq.dylib
  link_arg := -Clink-arg=-Wl,-install_name,@rpath/$(soname)
else
  built := libsbpq.so
  shared := libsbpq.so.$(version)
  soname := libsbpq.so.$(major)
  link_name := libsbpq.so
  link_arg := -Clink-arg=-Wl,-soname,$(soname)
endif

.PHONY: all demo install install-strip header third-party bench check-deep clean
.PHONY: dist dist-tarball dist-deb dist-windows dist-zip dist-go dist-python
.DELETE_ON_ERROR:

all: $(out)/libsbpq.a

# One LTO build gives both libraries. The archive is written last, so it stands for all of them.
$(out)/libsbpq.a: $(shell find src -name '*.rs') $(wildcard build.rs) Cargo.toml Cargo.lock Makefile \
		packaging/seal-archive.sh
	mkdir -p $(out)
ifdef TARGET
	@# rustc takes one word as its linker, and CC may be several.
	printf '#!/bin/sh\nexec %s "$$@"\n' '$(subst ','\'',$(CC))' >$(out)/cc && chmod +x $(out)/cc
endif
	$(CARGO) rustc --release --lib --crate-type cdylib,staticlib --target-dir "$(CARGO_TARGET_DIR)" \
		$(if $(TARGET),--target $(TARGET)) $(CARGOFLAGS) -- $(if $(TARGET),"-Clinker=$(CURDIR)/$(out)/cc") \
		$(link_arg) --print "native-static-libs=$(system_libs)"
	install -m 755 "$(cargo_out)/$(built)" $(out)/$(shared)
ifdef soname
	ln -sf $(shared) $(out)/$(soname)
	ln -sf $(soname) $(out)/$(link_name)
else
	cp "$(cargo_out)/$(link_name)" $(out)/
endif
	@# The C compiler adds these two by itself, and -lgcc_s would break `cc -static`.
	tr ' ' '\n' <"$(system_libs)" | grep -vx -e -lgcc_s -e -lc | xargs >$(out)/system-libs.txt
	CC="$(CC)" packaging/seal-archive.sh "$(cargo_out)/libsbpq.a" $@

demo: all
	$(CC) $(CFLAGS) -Iinclude examples/shed_load.c -L$(out) -lsbpq -Wl,-rpath,"$(CURDIR)/$(out)" \
		$(LDFLAGS) -o $(out)/shed_load
	$(out)/shed_load

root = $(DESTDIR)$(PREFIX)
lib = $(root)/$(LIBDIR)
shared_dir = $(if $(soname),$(lib),$(root)/bin)
# pkg-config leaves out a system folder only if its path is spelled plainly.
pc_prefix = $(if $(filter /usr /usr/,$(PREFIX)),/usr,$${pcfiledir}/../$(libdir_to_prefix))
fill_in = sed -e 's|@SBPQ_VERSION@|$(version)|; s|@SBPQ_MAJOR@|$(major)|; s|@SBPQ_STATIC@|libsbpq.a|' \
	-e 's|@SBPQ_SHARED@|$(shared_from_libdir)$(shared)|; s|@SBPQ_LINK_NAME@|$(link_name)|' \
	-e 's|@SBPQ_SONAME@|$(if $(findstring darwin,$(machine)),@rpath/)$(soname)|' \
	-e 's|@SBPQ_PREFIX@|$(pc_prefix)|; s|@SBPQ_LIBDIR@|$(LIBDIR)|' \
	-e 's|@SBPQ_INCLUDEDIR@|$(libdir_to_prefix)/include|; s|@SBPQ_POINTER_SIZE@|$(pointer_size)|' \
	-e "s|@SBPQ_SYSTEM_LIBS@|$$(cat $(out)/system-libs.txt)|"
generated := pkgconfig/sbpq.pc cmake/sbpq/sbpq-config.cmake cmake/sbpq/sbpq-config-version.cmake

install: all
	$(if $(filter /%,$(LIBDIR)),$(error LIBDIR must be relative to PREFIX, such as lib64))
	umask 022 && mkdir -p "$(root)/include/sbpq" "$(root)/share/doc/sbpq" "$(shared_dir)" \
		"$(lib)/pkgconfig" "$(lib)/cmake/sbpq"
	install -m 644 include/sbpq.h include/sbpq.hpp "$(root)/include"
	install -m 644 include/sbpq/*.hpp "$(root)/include/sbpq"
	install -m 644 LICENSE THIRD-PARTY "$(root)/share/doc/sbpq"
	install -m 644 $(out)/libsbpq.a "$(lib)"
	install -m 755 $(out)/$(shared) "$(shared_dir)"
	cp -RP $(addprefix $(out)/,$(soname) $(link_name)) "$(lib)"
	@umask 022 && for file in $(generated); do \
		$(fill_in) "packaging/$${file##*/}.in" >"$(lib)/$$file" || exit; done

install-strip: install
	$(STRIP) $(if $(findstring darwin,$(machine)),-x,--strip-unneeded) "$(shared_dir)/$(shared)"

header:
	SBPQ_UPDATE_HEADER=1 $(CARGO) test --test header

third-party:
	scripts/with-rust-src.sh $(PYTHON) packaging/third_party.py

bench:
	bench/run.sh $(ARGS)

check-deep:
	scripts/check-deep.sh

dist: dist-tarball dist-deb

# Zig links against an older glibc than the machine's, and maturin makes the wheel.
tools := $(CURDIR)/build/tools
$(tools)/installed: packaging/requirements.txt
	$(PYTHON) -m venv "$(tools)"
	"$(tools)/bin/pip" install --quiet --disable-pip-version-check --requirement $<
	touch "$@"

# The shared library is linked again from the archive, which saves compiling it twice.
dist-tarball: name = sbpq-$(version)-linux-$(arch)
dist-tarball: all $(tools)/installed
	rm -rf $(out)/$(name) && mkdir -p dist
	$(MAKE) install DESTDIR=$(out)/$(name) PREFIX= LIBDIR=lib
	"$(tools)/bin/python" -m ziglang cc -target $(arch)-linux-gnu.2.28 -shared -s -O2 \
		-Wl,-soname,$(soname),--gc-sections,-z,defs,--version-script,packaging/exports.map \
		-Wl,--whole-archive $(out)/libsbpq.a -Wl,--no-whole-archive -lunwind -o $(out)/$(name)/lib/$(shared)
	tar -czf dist/$(name).tar.gz --owner=0 --group=0 --sort=name -C $(out) $(name)

dist-deb: all
	MAKE="$(MAKE)" packaging/deb.sh $(version)

dist-windows:
	scripts/cross-make.sh x86_64-pc-windows-gnu dist-zip

dist-zip: name = sbpq-$(version)-windows-$(arch)
dist-zip: all
	rm -rf $(out)/$(name) dist/$(name).zip && mkdir -p dist
	$(MAKE) install-strip DESTDIR=$(out)/$(name) PREFIX= LIBDIR=lib
	cd $(out) && zip -qr "$(CURDIR)/dist/$(name).zip" $(name)

dist-go: all
	$(if $(GO_MODULE),,$(error set GO_MODULE to the import path that the module will have))
	packaging/go-module.sh "$(GO_MODULE)" $(version)

# The wheel is built from the sdist, which proves that whole.
dist-python: $(tools)/installed
	cd bindings/python && PATH="$(tools)/bin:$$PATH" CARGO_TARGET_DIR="$(abspath $(CARGO_TARGET_DIR))/wheel" \
		maturin build --release --sdist --zig --compatibility manylinux_2_28 --interpreter $(PYTHON) \
		--out "$(CURDIR)/dist"

clean:
	rm -rf build dist
	$(CARGO) clean --target-dir "$(CARGO_TARGET_DIR)"
