# make install (PREFIX, DESTDIR), uninstall, deb, check-kubernetes and check-ner

PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)
KUBERNETES_TOOLS ?= build/kubernetes
NER_PYTHON ?= build/ner/bin/python

.PHONY: install uninstall deb check-kubernetes check-ner

$(BUILD)/tokserve.1: $(BUILD)/tokserve deploy/package/man-page
	deploy/package/man-page $< >$@

install: $(BUILD)/tokserve $(BUILD)/tokserve.1
	install -D $(BUILD)/tokserve "$(INSTALL_ROOT)/bin/tokserve"
	install -D -m 644 $(BUILD)/tokserve.1 "$(INSTALL_ROOT)/share/man/man1/tokserve.1"
	install -D -m 644 LICENSE "$(INSTALL_ROOT)/share/doc/tokserve/LICENSE"
	install -D -m 644 proto/config.schema.json "$(INSTALL_ROOT)/share/tokserve/config.schema.json"
	sed 's|@PREFIX@|$(PREFIX)|' deploy/package/tokserve.service.in | \
		install -D -m 644 /dev/stdin "$(INSTALL_ROOT)/lib/systemd/system/tokserve.service"

uninstall:
	cd "$(INSTALL_ROOT)" && rm -rf bin/tokserve share/man/man1/tokserve.1 share/doc/tokserve share/tokserve \
		lib/systemd/system/tokserve.service

deb: $(BUILD)/tokserve
	@scripts/need-packages dpkg-dev
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/tokserve PREFIX=/usr
	deploy/package/build-deb $(BUILD)/deb

build/kubernetes/bin/kube-apiserver:
	micromamba create -y -q -p $(CURDIR)/build/kubernetes -c conda-forge kubernetes-server=1.34 kubernetes-client etcd \
		kubernetes-helm

check-kubernetes: $(BUILD)/tokserve $(KUBERNETES_TOOLS)/bin/kube-apiserver $(VENVS)/kubernetes/ready
	@scripts/need-packages openssl
	PATH="$(abspath $(KUBERNETES_TOOLS))/bin:$$PATH" TOKSERVE_BINARY=$(BUILD)/tokserve \
		$(VENVS)/kubernetes/bin/python tests/deploy/check_kubernetes.py

# PyTorch comes from conda-forge, whose CPU build leaves out several gigabytes of CUDA.
build/ner/bin/python: requirements/ner.txt
	micromamba create -y -q -p $(CURDIR)/build/ner -c conda-forge python=3.11 pytorch-cpu=2.13 pip
	$@ -m pip install --quiet -r $<
	@touch $@

check-ner: $(BUILD)/tokserve $(NER_PYTHON)
	TOKSERVE_BINARY=$(BUILD)/tokserve PYTHONPATH=deploy/examples/ner $(NER_PYTHON) tests/deploy/check_ner.py
