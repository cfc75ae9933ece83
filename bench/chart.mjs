// Speed-ups as bars on a logarithmic scale, in SVG.
const [LEFT, WIDTH, TOP, BAR, GAP, LARGEST] = [150, 520, 44, 13, 12, 100];
const COLOURS = ['#3b74c4', '#d9822b', '#3f9c68'];

const x = (ratio) => Math.round(LEFT + (WIDTH * Math.log(Math.max(1, Math.min(ratio, LARGEST)))) / Math.log(LARGEST));
const text = (left, top, content, anchor = 'start') =>
  `<text x="${left}" y="${top}" text-anchor="${anchor}">${content}</text>`;
const bar = (left, top, width, colour) =>
  `<rect x="${left}" y="${top}" width="${width}" height="${BAR - 2}" fill="${colour}"/>`;

/** Each row has a `label` and, for each phase, a `ratio` and its `text`. */
export function chart(rows, phases) {
  const rowHeight = phases.length * BAR + GAP;
  const bottom = TOP + rows.length * rowHeight;
  const parts = [
    ...phases.flatMap((phase, index) => [
      bar(LEFT + 90 * index, 12, BAR, COLOURS[index]),
      text(LEFT + 90 * index + 18, 22, phase),
    ]),
    ...[1, 3, 10, 30, 100].flatMap((ratio) => [
      `<path d="M${x(ratio)} ${TOP - 8}V${bottom}" stroke="${ratio === 10 ? '#555' : '#ddd'}"/>`,
      text(x(ratio), bottom + 14, `${ratio}x`, 'middle'),
    ]),
    text(LEFT + WIDTH / 2, bottom + 34, 'Speed-up over the faster of OpenTofu and Terraform', 'middle'),
    ...rows.flatMap(({ label, speedUps }, row) => [
      text(LEFT - 8, TOP + row * rowHeight + 23, label, 'end'),
      ...speedUps.flatMap((speedUp, index) => {
        const top = TOP + row * rowHeight + index * BAR;
        const end = speedUp && x(speedUp.ratio);
        return speedUp ? [bar(LEFT, top, end - LEFT, COLOURS[index]), text(end + 4, top + 10, speedUp.text)] : [];
      }),
    ]),
  ];
  const size = `width="${LEFT + WIDTH + 60}" height="${bottom + 46}"`;
  const background = `<rect ${size} fill="#fff"/>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">\n${[background, ...parts].join('\n')}\n</svg>\n`;
}
