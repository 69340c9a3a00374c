// Asking the server.
export const SILENT = "The server does not answer. Is `arena play` still running?";

/** Gives the response, or throws an error with the server's reason and `status`. */
export async function fetched(address, body, method = body && "POST") {
  const options = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, options).catch(() => {
    throw new Error(SILENT);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: "The server failed. Its terminal says why." }));
  throw Object.assign(new Error(detail), { status: response.status });
}
