const shownChoice = [1, 2, 3, 4]
  .map((k) => `.switch:has(label:nth-child(${k}) input:not(:checked)) .choice:nth-child(${k})`)
  .join(",");

/** The style of the report, which the page builds on. It names only fonts that the reader has. */
export const STYLE = `
:root{--ink:#1b2733;--soft:#55626f;--line:#dde3e9;--wash:#f4f6f9;--accent:#0b5c92;--warn:#9a4a00;--good:#00694d;--bad:#a32020;color-scheme:light}
*{box-sizing:border-box}
html{scroll-padding-top:4rem;-webkit-text-size-adjust:100%}
body{margin:0;background:#fff;color:var(--ink);font:15px/1.5 -apple-system,BlinkMacSystemFont,"Segoe UI",Roboto,Arial,sans-serif;overflow-wrap:anywhere}
code,pre{font:.88em/1.5 ui-monospace,SFMono-Regular,Menlo,Consolas,"Liberation Mono",monospace}
a{color:var(--accent);text-underline-offset:2px}
h1,h2,h3,p,figure,dl,dd{margin:0}
:focus-visible{outline:2px solid var(--accent);outline-offset:2px}
.report{max-width:1180px;margin:0 auto;padding:2.2rem 1.75rem}
.eyebrow{color:var(--accent);font-size:.78rem;font-weight:700;letter-spacing:.07em;text-transform:uppercase}
.report h1{font-size:1.75rem;line-height:1.2;letter-spacing:-.01em;margin:.25rem 0 1rem}
.specification{columns:2 28rem;column-gap:2rem;font-size:.92rem}
.specification div{display:grid;grid-template-columns:6.3em 1fr;align-items:baseline;padding-bottom:.15rem;break-inside:avoid}
.specification dt{color:var(--soft)}
.specification code{font-size:.95em;font-weight:600}
.report nav{position:sticky;top:0;z-index:2;display:flex;gap:1.4rem;margin-top:1.2rem;overflow-x:auto;background:#fff;border-bottom:1px solid var(--line);white-space:nowrap}
.report nav a{padding:.7rem 0;color:var(--soft);font-size:.9rem;font-weight:600;text-decoration:none;outline-offset:-2px}
.report nav a:hover{color:var(--accent)}
.report section{margin-top:2.8rem}
.report #findings{margin-top:1.4rem}
.report section>h2{font-size:1.3rem;padding-bottom:.4rem;border-bottom:2px solid var(--ink)}
h3{font-size:.97rem;line-height:1.3}
.part{margin-top:1.8rem;font-size:1.1rem}
.lead{max-width:52rem;margin-top:.8rem}
.aside{color:var(--soft);font-size:.85rem}
.note{max-width:52rem;margin-top:.9rem;padding:.6rem .9rem;background:var(--wash);border-left:3px solid var(--accent)}
.verdict{display:flex;gap:.9rem;padding:1rem 1.2rem;border:1px solid #b5dccd;border-radius:8px;background:#eff8f4;--tone:var(--good)}
.verdict.flagged{border-color:#efd3a8;background:#fdf6ea;--tone:var(--warn)}
.verdict.failed{border-color:#ecbcbc;background:#fcf0f0;--tone:var(--bad)}
.verdict h2{font-size:1.15rem;line-height:1.8rem}
.sign,.rank{flex:none;display:inline-grid;place-items:center;width:1.8rem;height:1.8rem;border-radius:50%;background:var(--tone);color:#fff;font-weight:700}
.rank{width:1.45rem;height:1.45rem;margin-right:.55rem;font-size:.8rem;--tone:var(--warn)}
.flags{container-type:inline-size;list-style:none;margin:0;padding:0}
.flag{display:grid;grid-template-columns:minmax(0,1fr);gap:.6rem 2rem;margin-top:.8rem;padding:1.1rem 1.2rem;border:1px solid var(--line);border-radius:8px}
.reading{align-self:end}
.reading .convention{margin-top:.4rem}
@container (min-width:620px){.flag:has(.picture){grid-template-columns:minmax(0,1fr) min(360px,42%)}.flag .picture{grid-row:span 2}}
.flag h3{display:flex;align-items:center;font-size:1.05rem}
.flag p,.flag pre{margin:.55rem 0 0}
.flag.minor .rank{--tone:var(--soft)}
.actions{display:flex;flex-wrap:wrap;align-items:center;gap:.5rem 1rem;font-size:.9rem}
.command{padding:.55rem .75rem;background:var(--wash);border-radius:6px;white-space:pre-wrap;user-select:all}
.command span{white-space:nowrap}
.notes{max-width:56rem;margin:.9rem 0 0;padding-left:1.2rem;color:var(--soft);font-size:.92rem}
.report details{margin-top:.9rem}
summary{color:var(--accent);font-size:.92rem;font-weight:600;cursor:pointer}
.tables{display:flex;flex-wrap:wrap;gap:0 2.5rem}
.table{flex:1 1 auto;min-width:min(100%,26rem);max-width:min(100%,48rem);margin-top:1.3rem}
.table .aside{width:0;min-width:100%;margin-top:.4rem}
.scroll{margin-top:.3rem;overflow-x:auto;background:linear-gradient(var(--paper,#fff) 0 0) right/14px 100% no-repeat local,linear-gradient(90deg,#0000,#0003) right/14px 100% no-repeat}
table{width:100%;border-collapse:collapse;font-size:.9rem;font-variant-numeric:tabular-nums;overflow-wrap:normal}
th,td{padding:.32rem 1rem .32rem 0;border-bottom:1px solid var(--line);text-align:left;vertical-align:baseline}
th{border-color:#9aa6b2;color:var(--soft);font-size:.82rem;font-weight:600;white-space:nowrap}
td{white-space:pre-line}
.number{padding:.32rem 0 .32rem 1.1rem;text-align:right;white-space:nowrap}
.number+:not(.number){padding-left:1.4rem}
.panels{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,310px),1fr));gap:1rem;margin-top:1rem;container-type:inline-size}
.panel{position:relative;min-width:0;padding:.85rem .9rem;border:1px solid var(--line);border-radius:8px;display:flex;flex-direction:column}
.panel.wide{grid-column:1/-1}
@container (min-width:962px){.panel.wide:nth-child(3n+2){grid-column:span 2}}
.panel:target{outline:3px solid #e69f00}
.panel h3{margin-bottom:.45rem}
.picture svg{display:block;width:100%;max-width:520px;height:auto}
.wide .picture>svg{max-width:380px}
.multiples{display:grid;grid-template-columns:repeat(4,1fr);gap:.5rem 1rem;margin-top:.5rem}
.multiples b{display:block;font-size:.8rem}
.badge{position:absolute;top:-.6rem;right:3.4rem;padding:.05rem .45rem;border:1px solid #efd3a8;border-radius:1rem;background:#fdf6ea;color:var(--warn);font-size:.72rem;text-decoration:none;white-space:nowrap}
figcaption{flex:1;display:flex;flex-direction:column;justify-content:space-between;gap:.5rem;margin-top:.5rem;font-size:.84rem;line-height:1.4}
.convention{display:grid;grid-template-columns:max-content 1fr;column-gap:.6rem;padding-top:.45rem;border-top:1px solid var(--line);color:var(--soft);font-size:.76rem}
.convention dt{font-weight:600}
fieldset{min-width:0;margin:0;padding:0;border:0}
.switch>fieldset{margin-top:1rem}
legend{padding:0 0 .25rem;color:var(--soft);font-size:.82rem;font-weight:600}
.segments{display:inline-flex;flex-wrap:wrap;padding:3px;border-radius:8px;background:#e9edf2}
.segments label{position:relative;padding:.35rem .85rem;border-radius:6px;color:var(--soft);font-size:.9rem;font-weight:600;cursor:pointer}
.segments input{position:absolute;inset:0;width:100%;height:100%;margin:0;opacity:0;cursor:pointer}
.segments label:has(:checked){background:#fff;color:var(--ink);box-shadow:0 1px 2px #0003}
.segments label:has(:focus-visible){outline:2px solid var(--accent)}
${shownChoice}{display:none}
blockquote{max-width:52rem;margin:1rem 0 0;padding:1rem 1.2rem;border-radius:8px;background:var(--wash);font:1.02rem/1.6 Georgia,"Liberation Serif",serif}
.report footer{margin-top:3rem;padding-top:.8rem;border-top:1px solid var(--line);color:var(--soft);font-size:.82rem}
.tip{position:fixed;z-index:9;width:13px;height:13px;margin:-6.5px;border:2px solid var(--ink);border-radius:50%;pointer-events:none}
.tip span{position:absolute;bottom:15px;width:max-content;max-width:48vw;padding:.15rem .5rem;border-radius:4px;background:var(--ink);color:#fff;font-size:.82rem}
.tip .before{right:0}
.tip .after{left:0}
@media (max-width:640px){
.report{padding:1.3rem .9rem}
.report h1{font-size:1.35rem}
.specification{font-size:.86rem}
.verdict,.flag{padding:.8rem}
.multiples{grid-template-columns:1fr 1fr;gap:.4rem}
.multiples svg{font-size:14px}
.report table{white-space:nowrap}
table,th{font-size:.78rem}
th,td{padding-right:.5rem}
.number{padding:.32rem 0 .32rem .55rem}
.segments label{padding:.4rem .5rem;font-size:.8rem}
}
@page{margin:14mm}
@media print{
html{font-size:12px}
body{font-size:11.5px;print-color-adjust:exact;-webkit-print-color-adjust:exact}
.report{max-width:none;padding:0}
.report nav,.switch>fieldset,.tip,.report details:not([open]){display:none}
.panels{grid-template-columns:1fr 1fr}
.panel,.flag,.verdict,blockquote,tr{break-inside:avoid}
h2,h3,.lead{break-after:avoid}
.scroll{overflow:visible;background:none}
}`;
