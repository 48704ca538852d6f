"""Hands QGIS's proxy and certificate authorities to the installer's child processes."""

import os
import re
from pathlib import Path
from urllib.parse import quote, urlsplit

from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyFactory, QNetworkProxyQuery

_SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",
}


def proxy_variables(index: str) -> dict[str, str]:
    """The proxy of Settings > Options > Network. Empty if there is none, which leaves the user's own variables."""
    if not QgsSettings().value("proxy/proxyEnabled", False, bool):
        return {}
    manager = QgsNetworkAccessManager.instance()
    proxy = manager.fallbackProxy()
    if manager.useSystemProxy():
        proxy = QNetworkProxyFactory.systemProxyForQuery(QNetworkProxyQuery(QUrl(index)))[0]
    if proxy.type() not in _SCHEMES:
        return {}
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    address = f"{_SCHEMES[proxy.type()]}://{login}{proxy.hostName()}:{proxy.port()}"
    direct = (urlsplit(url).hostname or url for url in manager.noProxyList() if url.strip())
    variables = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": ",".join(direct)}
    return variables | {name.lower(): value for name, value in variables.items()}


def company_authorities() -> bytes:
    """All that QGIS trusts, as PEM, if the user gave it authorities of her own; else the system's store will do."""
    manager = QgsApplication.authManager()
    if not (manager.databaseCAs() or manager.extraFileCAs()):
        return b""
    bundle = bytes(manager.trustedCaCertsPemText())
    named = Path(os.environ.get("SSL_CERT_FILE", ""))
    return bundle + b"\n" + named.read_bytes() if named.is_file() else bundle


def without_logins(text: str) -> str:
    """Hide the user names and passwords in every URL of a text."""
    return re.sub(r"(?<=://)[^/\s]*@", "***@", text)
