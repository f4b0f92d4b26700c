// What is added to a viewer's page, the same for both, to see what it draws and receives.

export interface Probe {
  /** Of the messages that the page's data channels and WebSockets have received. */
  bytes(): Promise<number>;
  /** The number that the canvas's corner spells, and how often and when that has changed. */
  mark: number;
  changes: number;
  changedAt: number;
  drawnAt: number;
  keyAt: number;
  videoFrames: number;
  /** Resolves once the mark has changed since the last key. Rejects after five seconds. */
  answer(): Promise<number>;
  /** The canvas as base64 of RGBA. */
  snapshot(): { mark: number; pixels: string };
}

declare global {
  var probe: Probe;
}

/** Runs in the page, before the page's own scripts. */
export function installProbe(): void {
  let screen: CanvasRenderingContext2D | undefined;
  let onChange = () => {};
  let isLookDue = false;
  let socketBytes = 0;
  const peers: RTCPeerConnection[] = [];
  const totals = { mark: -1, changes: 0, changedAt: 0, drawnAt: 0, keyAt: 0 };
  globalThis.probe = {
    ...totals,
    videoFrames: 0,
    async bytes() {
      const reports = await Promise.all(peers.map((peer) => peer.getStats()));
      const channels = reports
        .flatMap((report) => [...report.values()])
        .filter(({ type }) => type === "data-channel");
      return channels.reduce((sum, { bytesReceived }) => sum + bytesReceived, socketBytes);
    },
    answer: () =>
      new Promise((resolve, reject) => {
        setTimeout(() => reject(new Error("A key changed nothing.")), 5000);
        onChange = () => probe.changedAt > probe.keyAt && resolve(probe.changedAt - probe.keyAt);
        onChange();
      }),
    snapshot() {
      const image = screen?.getImageData(0, 0, screen.canvas.width, screen.canvas.height);
      const bytes = new Uint8Array(image?.data.buffer ?? new ArrayBuffer(0));
      return { mark: probe.mark, pixels: Reflect.get(bytes, "toBase64").call(bytes) };
    },
  };

  function look() {
    isLookDue = false;
    const row = screen?.getImageData(0, 8, 16, 1).data ?? [];
    const channels = [4, 13].flatMap((x) => [0, 1, 2].map((channel) => row[x * 4 + channel] ?? 0));
    const mark = channels.reduce((sum, value, bit) => sum + (value > 127 ? 2 ** bit : 0), 0);
    probe.drawnAt = performance.now();
    if (mark === probe.mark) return;
    Object.assign(probe, { mark, changes: probe.changes + 1, changedAt: probe.drawnAt });
    onChange();
  }

  function after<Self extends object>(
    prototype: Self,
    name: keyof Self,
    then: (self: Self, result: unknown) => void,
  ) {
    const apply = (method: () => unknown, self: Self, args: unknown[]) => {
      const result = Reflect.apply(method, self, args);
      then(self, result);
      return result;
    };
    Reflect.set(prototype, name, new Proxy(prototype[name] as () => unknown, { apply }));
  }

  for (const name of ["drawImage", "putImageData"] as const) {
    after(CanvasRenderingContext2D.prototype, name, (context) => {
      if (!context.canvas.isConnected || isLookDue) return;
      [screen, isLookDue] = [context, true];
      queueMicrotask(look);
    });
  }
  if (isSecureContext) after(VideoDecoder.prototype, "decode", () => probe.videoFrames++);

  const count = (channel: EventTarget) => {
    channel.addEventListener("message", (event) => {
      socketBytes += (event as MessageEvent).data.byteLength ?? 0;
    });
    return channel;
  };
  after(RTCPeerConnection.prototype, "createDataChannel", (peer) => peers.push(peer));
  globalThis.WebSocket = new Proxy(WebSocket, {
    construct: (socket, args) => count(Reflect.construct(socket, args)),
  });
  addEventListener("keydown", () => Object.assign(probe, { keyAt: performance.now() }), true);
}
