// Runs before the page is drawn: an address with no mode goes to the one this tab last showed.
if (location.pathname === "/" && !new URLSearchParams(location.search).has("mode")) {
  const mode = sessionStorage.getItem("mode");
  if (mode) location.replace(`/?mode=${encodeURIComponent(mode)}`);
}
