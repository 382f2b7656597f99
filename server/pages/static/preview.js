// Reloads the page when the study's files change.

const { stamp } = document.querySelector("[data-stamp]").dataset;
const stampUrl = new URL("../../stamp", import.meta.url);

setInterval(async () => {
  const latest = await fetch(stampUrl).then((response) => response.ok && response.text(), () => false);
  if (latest && latest !== stamp) location.reload();
}, 1000);

document.querySelector(".conditions")?.addEventListener("change", (event) => event.currentTarget.submit());
