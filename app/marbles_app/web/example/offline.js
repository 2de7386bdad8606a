// A service worker that lets the page open with no network. Browsers allow one only over HTTPS, or on localhost.
//
// The network comes first, so that a new export is never hidden by an old one.

const CACHE = `marbles ${registration.scope}`;

/** All of the files or none, since those of two exports do not go together. */
async function keepFolder() {
  const { files } = await (await fetch("package.json", { cache: "no-cache" })).json();
  await (await caches.open(CACHE)).addAll([...new Set(["./", ...files])]);
}

addEventListener("install", (event) => event.waitUntil(keepFolder().then(() => skipWaiting())));

addEventListener("fetch", (event) => {
  const stored = async (error) =>
    (await caches.match(event.request, { cacheName: CACHE, ignoreSearch: true })) ?? Promise.reject(error);
  event.respondWith(fetch(event.request).catch(stored));
  if (event.request.mode === "navigate") event.waitUntil(keepFolder().catch(() => {}));
});
